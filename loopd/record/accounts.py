"""Find the ids of cloud accounts, by what stands before or after them."""

import re

# AWS, Google and Alibaba number their accounts. Azure uses UUIDs, and Cloudflare 32 hex digits.
_ID = (
    r"(?i)(?:(?<![a-z\d])|(?<=%3a)|(?<=%2f)|(?<=\\[nt]))"
    r"(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{32}|\d{10,16}|\d{4}-\d{4}-\d{4}"
    r"|[\da-f]{6}-[\da-f]{6}-[\da-f]{6}|ocid1\.tenancy\.[\w.]{20,100})(?![a-z\d])"
)
_COLON, _SLASH = r"(?::|%3a)", r"(?:\\*/|%2f)"
_REGION = r"[a-z]{2}(?:-gov)?-[a-z]{4,9}-\d"
_BEFORE = (
    rf"(?i)(?:(?:arn{_COLON}aws[a-z-]*|acs)(?:{_COLON}[\w*-]*){{2}}{_COLON}"
    rf"|(?:amazonaws\.com(?:\.cn)?|microsoftonline\.com|windows\.net|cloudflare\.com|awslogs"
    rf"|projects|organizations|subscriptions|tenants|accounts){_SLASH}"
    r"|(?:account|subscription|tenant|directory|owner|registry)[ _-]?(?:id|number)s?\W{1,12}"
    r"|(?:account|subscription|tenant|project[ _-]?number|\"aws)\W{1,12}"
    rf"|aws://|{_REGION}-)\Z"
)
_AFTER = (
    r"(?i)\.dkr[.-]ecr|\.(?:signin\.aws|s3-control|s3-accesspoint|d\.codeartifact)"
    r"|(?:\.\w+){1,2}\.cloudflare(?:storage)?\.(?:com|net)|[\w-]*@[\w.-]+\.gserviceaccount"
    rf"|-\w+\.apps\.googleusercontent|\.[\w-]+\.run\.app|[-/]{_REGION}"
)


def account_ids(text: str) -> set[str]:
    return {
        found[0]
        for found in re.finditer(_ID, text)
        if found[0].startswith("ocid")
        or re.search(_BEFORE, text[max(found.start() - 80, 0) : found.start()])
        or re.match(_AFTER, text[found.end() : found.end() + 80])
    }


def without_accounts(text: str, ids: set[str]) -> str:
    """Zeros keep an id's shape, so an ARN still reads as one."""
    return re.sub(_ID, lambda one: re.sub(r"\w", "0", one[0]) if one[0] in ids else one[0], text)
