"""Which names and labels say that their value is secret."""

import re
from functools import lru_cache
from typing import NamedTuple

from loopd.record.secret_values import Look

# These tell at the end of a longer word too, as in PGPASSWORD.
_PASSWORDS = "password passwords passwd passphrase passcode".split()
_TOKENS = "secret token credential credentials creds authorization".split()
# These tell with any ending, since most are inflected or joined to the next word.
_FOREIGN_PASSWORDS = """passwort passwört kennwort wachtwoord passord lösenord adgangskode salasana
    contraseña contrasena contrasenya senha hasło hasła hasłem haslo heslo jelszó lozinka parola
    şifre sifre motdepasse парол κωδικ סיסמ المرور गुप्तशब्द पासवर्ड khẩu รหัสผ่าน
    密码 密碼 口令 パスワード パスフレーズ 暗証番号 비밀번호 비번 암호 패스워드""".split()
_FOREIGN_TOKENS = """geheim schlüssel schluessel zugangs sleutel jeton secreto secreta segredo
    segreto credencia credenzial chiave chave clé klucz sekret anahtar токен секрет ключ
    令牌 密钥 密鑰 秘钥 金鑰 凭证 凭据 トークン シークレット 秘密鍵 토큰 시크릿""".split()
# These tell only as whole words.
_SHORT_PASSWORDS = "pass pwd pw psw pswd psk passe clave sandi mdp mnemonic".split()
_CODES = "pin pincode otp totp".split()
_WEAK = """pat sig signature salt pepper hmac jwt sid sessid sessionid appid cookie bearer
    キー 키""".split()
_CODE_KINDS = "recovery backup access verification security unlock mfa".split()
# These name no secret, but one often follows.
_OCCASIONS = "login encrypt decrypt cipher fernet wifi community unlock".split()
_GLUED_PASS = r"(?:ssh|db|store|key|require|bind|root|admin|user|smtp|my|new)(?:pass|pw|pwd)"
_KEY_KINDS = """api access account secret private priv signing encryption encrypt crypto master
    license licence auth app client consumer subscription shared preshared service admin jwt hmac
    aes deploy webhook unseal recovery pragma wifi wpa stripe openai anthropic sendgrid""".split()

# Where to look for a name. A hint that ends in a space must end a word.
NAME_HINTS = (
    *("passw", "passphrase", "passcode", "secret", "token", "credential", "creds", "key"),
    *("authoriz", "auth ", "pass_", "auth_", "pwd"),
    *(f"{kind}{gap}code" for kind in _CODE_KINDS for gap in " _"),
    *_FOREIGN_PASSWORDS,
    *_FOREIGN_TOKENS,
    *(f"{word} " for word in (*_SHORT_PASSWORDS, *_CODES, *_WEAK, *_OCCASIONS)),
)

# After the telling word, these make it a fact about a secret: TOKEN_FILE, password_min_length.
ABOUT_WORDS = frozenset(
    """age algo algorithm alias arn at attempts audience backend bits budget cache changed chars
    class cmd color column command complexity cost count date days description dir directory domain
    duration email enabled encoding endpoint env err error expiration expired expires expiry fd
    field file filename fingerprint folder format func hasher header help helper hint host id ids
    index input interval issuer kind label len length lifetime limit location manager max message
    method min mode ms msg name names namespace options path pattern placeholder policy port prefix
    prompt provider ref regex region required reset rounds scheme scope scopes seconds server size
    source src state status stdin storage store strategy strength suffix template time timeout
    title ttl type uri url usage used user username validator var version
    c cpp cs go h html java js json jsx md mjs php py rb rs sh toml ts tsx txt xml yaml yml
    datei pfad fichier archivo arquivo""".split()
)
# Before it, these do: max_token, sort_key, no-password.
_NOT_SECRET = frozenset(
    """max min num total has is no ask skip show need needs require allow existing
    public pub publishable sort foreign partition cache idempotency page next continuation
    cancellation eos bos pad""".split()
)
# After these, a parser's message names a word of the program: "Unexpected token: 'export'".
_FAULTY = frozenset("unexpected invalid unknown unrecognized illegal".split())
# These say only which secret it is.
_WHICH = frozenset(
    """key base value val prod production staging stage dev live test local ci ro rw old new admin
    plain raw b64 hex string str v replica backup readonly main primary secondary default root
    qa uat eu us bot read write""".split()
)
# A label may be two words, if the first is one of these.
QUALIFIERS = frozenset((*_KEY_KINDS, *_FAULTY, "public", "primary", "foreign", "cache"))
_WORD = r"[A-Z]+(?![a-zß-ÿ])|[^\W\d_][^\W\d_A-Z]*"


class Name(NamedTuple):
    """`needs` is how secret a value must look to be hidden. People choose passwords and PINs.

    A vague name, such as `auth` or `fix-token-refresh`, often stands in text about other things.
    The value of a phrase may read like a sentence. After a login come a user and a password.
    """

    needs: Look
    is_vague: bool = False
    is_password: bool = False
    is_pin: bool = False
    is_phrase: bool = False
    is_login: bool = False


def words_of(name: str) -> list[str]:
    name = name.replace("İ", "I")
    if name.isupper():
        return re.findall(r"[^\W\d_]+", name.lower())
    return [word.lower() for word in re.findall(_WORD, name)]


@lru_cache(maxsize=4096)
def read_name(name: str) -> Name | None:
    """What the name says of its value, if it says that it may be secret."""
    # Indian and Thai vowel signs are not letters to `re`, and would break the word up.
    if name in _FOREIGN_PASSWORDS:
        return Name(Look.NAME, is_password=True)
    words = words_of(name)
    found = []
    for place, word in enumerate(words):
        before, after = words[:place], words[place + 1 :]
        said = _read_word(word, before[-1] if before else "")
        if not said or not ABOUT_WORDS.isdisjoint(after) or _NOT_SECRET.intersection(before[-2:]):
            continue
        if _FAULTY.intersection(before) or not (_WHICH.issuperset(after) or name.isupper()):
            said = said._replace(needs=max(said.needs, Look.ODD), is_vague=True)
        if words[0] == "x" and word == words[-1] == "key":
            said = Name(Look.NAME)  # A header.
        if word == "pass" and re.fullmatch(r"(?i)pass|[a-z]+-.*pass", name):
            # A test's result, or a pass over something.
            said = Name(Look.ODD, is_vague=True)
        is_phrase = word.endswith(("passphrase", "mnemonic")) or name.startswith("--")
        found.append(said._replace(is_phrase=is_phrase and not said.is_vague))
    return min(found, key=lambda said: (said.needs, not said.is_password), default=None)


def _has_stem(word: str, stems: list[str]) -> bool:
    """A short one must begin the word: подключение, a connection, has nothing to do with a key."""
    return any(len(stem) > 5 or word.startswith(stem) for stem in stems if stem in word)


@lru_cache(maxsize=4096)
def _read_word(word: str, before: str) -> Name | None:
    if word.endswith(tuple(_PASSWORDS)) or _has_stem(word, _FOREIGN_PASSWORDS):
        return Name(Look.NAME, is_password=True)
    if word in _SHORT_PASSWORDS or re.fullmatch(_GLUED_PASS, word):
        return Name(Look.NAME, is_password=True)
    if word.endswith(tuple(_TOKENS)):
        return Name(Look.NAME)
    if word.endswith("key"):
        is_secret = (word.removesuffix("key") or before).endswith(tuple(_KEY_KINDS))
        return Name(Look.NAME) if is_secret else Name(Look.RANDOM, is_vague=True)
    if word.endswith("auth") and word != "oauth":
        return Name(Look.NAME if before == "npm" else Look.ODD, is_vague=True, is_login=True)
    if word == "secrets" or (word == "keys" and before in _KEY_KINDS):
        return Name(Look.ODD, is_vague=True)
    if _has_stem(word, _FOREIGN_TOKENS):
        return Name(Look.ODD)
    if word in _OCCASIONS:
        return Name(Look.GENERATED, is_vague=True, is_login=True)
    if word in _CODES or (word == "code" and before in _CODE_KINDS):
        return Name(Look.RANDOM, is_vague=True, is_pin=True)
    is_weak = word in _WEAK or word.endswith("sessid")
    return Name(Look.RANDOM, is_vague=word != "bearer") if is_weak else None
