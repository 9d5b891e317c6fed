"""The marks that filters and mail stores leave on a message. None of them is evidence."""

import re

_VERDICT_NAME = (
    rb"X-(?:[\w.-]{0,40}?(?:spam|mailscanner)|bogo|crm114|osbf|hammie|razor|pyzor|dcc|amavis|assp"
    rb"|barracuda|proofpoint|forefront|ms-exchange-organization-[sp]cl|ms-exchange-atpmessage"
    rb"|microsoft-scl|yahoofiltered|ymail(?:isg|osg)|gm-phishy|junk|mimecast-impersonation|cmae"
    rb"|cnfs|vade|vr-|tm-as|sa-exim|scanned-by|virus|text-classification|popfile|policyd|ui-filter"
    rb"|ui-out-filter|icl-|apple-(?:action|movetofolder))[\w.-]*+"
    rb"|(?:Spam|Old-X-Spam|Old-Spam)-[\w.-]*+"
)
# Words that might also begin a plain text count only with the value that a program would give.
_STATUS_FIELD = (
    rb"X-(?:status|t?uid|uidl|keywords|label|imap|imapbase|gmail-labels|gm-thrid"
    rb"|(?:mozilla|evolution|kmail|offlineimap)[\w-]*+):"
    rb"|Status:[ \t]*+[ROUN]*+ *+$|(?:Lines|Content-Length):[ \t]*+\d++ *+$"
)
REST_OF_FIELD = rb".*+(?:\n[ \t].*+)*+"
MARK = re.compile(
    rb"\n(?:(?:%s)[ \t]*:|%s)%s" % (_VERDICT_NAME, _STATUS_FIELD, REST_OF_FIELD), re.I | re.M
)
"""A whole verdict or status field, with the line feed before it."""

VERDICT_HEADER = re.compile(rb"^(?:%s)(?=[ \t]*:)" % _VERDICT_NAME, re.I | re.M)
"""The name of any filter's verdict header, at the start of a line."""

_SUBJECT_TAG = (
    r"(?:[\[{(<*?+=#]{1,9} ?(?:(?:possible|probable|probably|suspected|likely|maybe)[ _-])?"
    r"(?:spam|junk|unsure)(?:[ :_-]{0,2}(?:score|high|low|mail)?[ :=]{0,2}\(?[\d./]{0,12}\)?)"
    r" ?[\]})>*?+=#]{1,9}:?|^ ?(?-i:SPAM):)\s*"
)


def untagged(subject: str) -> str:
    """Remove other filters' tags from a subject.

    >>> untagged("Re: ***SPAM*** Lunch")
    'Re: Lunch'
    """
    lower = subject.lower()
    if "spam" in lower or "junk" in lower or "unsure" in lower:
        return re.sub(_SUBJECT_TAG, "", subject, flags=re.I | re.A)
    return subject
