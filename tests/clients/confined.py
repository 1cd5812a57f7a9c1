"""Runs a command under the seccomp filters that systemd would make of a unit's settings.

Usage: confined.py SETTINGS COMMAND... A user manager does not start in a test.
"""

import ctypes
import errno
import os
import socket
import stat
import subprocess
import sys

ALLOW, ERRNO = 0x7FFF0000, 0x50000
NOT_EQUAL, EQUAL, MASKED_EQUAL = 1, 4, 7
NAMESPACES = [0x80, 0x20000, 0x2000000, 0x4000000, 0x8000000, 0x10000000, 0x20000000, 0x40000000]
MODE_ARGUMENTS = {"chmod": 1, "fchmod": 1, "fchmodat": 2, "mkdir": 1, "mkdirat": 2, "openat": 3}
PR_SET_NO_NEW_PRIVS = 38


class Condition(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("test", ctypes.c_int),
        ("a", ctypes.c_uint64),
        ("b", ctypes.c_uint64),
    )


def has_bit(argument, bit):
    return Condition(argument, MASKED_EQUAL, bit, bit)


def calls_in(name):
    if not name.startswith("@"):
        return [name]
    lines = subprocess.check_output(["systemd-analyze", "syscall-filter", name], text=True)
    words = [line.strip() for line in lines.splitlines()[1:] if "#" not in line]
    return [call for word in words if word for call in calls_in(word)]


def filter_of(key, value):
    """The action for all other calls, and rules of (action, call, *conditions)."""
    refuse, unknown = ERRNO | errno.EPERM, ERRNO | errno.ENOSYS
    match key:
        case "SystemCallFilter":
            return refuse, [(ALLOW, call) for name in value.split() for call in calls_in(name)]
        case "RestrictNamespaces":
            rules = [(refuse, c, has_bit(0, n)) for c in ("clone", "unshare") for n in NAMESPACES]
            return ALLOW, [*rules, (refuse, "setns"), (unknown, "clone3")]
        case "RestrictAddressFamilies":
            others = set(range(46)) - {getattr(socket, name) for name in value.split()}
            absent = ERRNO | errno.EAFNOSUPPORT
            return ALLOW, [(absent, "socket", Condition(0, EQUAL, n)) for n in others]
        case "RestrictSUIDSGID":
            bits = (stat.S_ISUID, stat.S_ISGID)
            rules = [(refuse, c, has_bit(at, b)) for c, at in MODE_ARGUMENTS.items() for b in bits]
            return ALLOW, [*rules, (unknown, "openat2")]
        case "RestrictRealtime":
            policies = (os.SCHED_FIFO, os.SCHED_RR)
            return ALLOW, [(refuse, "sched_setscheduler", Condition(1, EQUAL, p)) for p in policies]
        case "LockPersonality":
            return ALLOW, [(refuse, "personality", Condition(0, NOT_EQUAL, 0))]
        case "SystemCallArchitectures":
            return ALLOW, []
    return None


def confine(settings):
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    if settings.get("NoNewPrivileges") == "yes":
        assert ctypes.CDLL(None).prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
    # The list of allowed calls comes last, since it may forbid loading another filter.
    keys = sorted(settings, key=lambda key: key == "SystemCallFilter")
    for otherwise, rules in list(filter(None, (filter_of(key, settings[key]) for key in keys))):
        context = ctypes.c_void_p(seccomp.seccomp_init(otherwise))
        for action, call, *conditions in rules:
            number = seccomp.seccomp_syscall_resolve_name(call.encode())
            array = (Condition * len(conditions))(*conditions)
            seccomp.seccomp_rule_add_array(context, action, number, len(conditions), array)
        assert seccomp.seccomp_load(context) == 0


if __name__ == "__main__":
    confine(dict(line.split("=", 1) for line in sys.argv[1].splitlines() if "=" in line))
    os.execv(sys.argv[2], sys.argv[2:])
