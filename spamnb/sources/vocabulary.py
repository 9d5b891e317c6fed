"""The words that people use for spam, for ham and for the columns of a table."""

import re
import unicodedata

from spamnb.labels import HAM, SPAM

_LONGEST = 40
_SPAM = "spam spams junk junkmail junkemail 垃圾 垃圾邮件 垃圾郵件 垃圾短信 垃圾信息 спам スパム"
_HAM = (
    "ham hams notspam nonspam nospam notjunk nonjunk legit legitimate easyham hardham "
    "正常 正常邮件 正常郵件 正常短信 非垃圾 非垃圾邮件 非垃圾短信 keinspam неспам"
)
_MEANINGS = dict.fromkeys(_SPAM.split(), SPAM) | dict.fromkeys(_HAM.split(), HAM)
_TEXT = (
    "text texts message messages msg body content contents comment comments review description "
    "tweet sentence document sms email mail post question feedback narrative complaint "
    "texte texto mensaje mensagem nachricht inhalt текст сообщение "
    "文本 内容 正文 短信 短信内容 邮件内容 评论 本文"
)
_SUBJECT = "subject title headline betreff objet asunto 主题 标题 件名"
_LABEL = (
    "label labels class category target topic type intent sentiment tag spam ham junk "
    "classification kategorie klasse catégorie classe categoría etiqueta 标签 类别 分类 类型 "
    "rating stars 评分 星级"
)
_TEXT_NAMES, _SUBJECT_NAMES, _LABEL_NAMES = (
    frozenset(names.split()) for names in (_TEXT, _SUBJECT, _LABEL)
)


def spam_or_ham(label: str) -> str | None:
    """
    >>> [spam_or_ham(label) for label in (" HAM ", "not spam", "Junk", "sport")]
    ['ham', 'ham', 'spam', None]
    """
    return _MEANINGS.get("".join(_words(label)))


def folder_meaning(name: str) -> str | None:
    """Folders and mbox files are often numbered, as in `spam_2` or `20030228_easy_ham`."""
    return _MEANINGS.get("".join(word for word in _words(name) if not word.isdigit()))


def question_asked(column: str) -> str | None:
    """The class that 1 or true stands for under a heading such as `is_spam`."""
    words = _words(column)
    if words[-3:] in (["spam", "or", "not"], ["junk", "or", "not"]):
        return SPAM
    asked = "".join(word for word in words if word not in ("is", "flag"))
    return _MEANINGS.get(re.sub("^是否[为為是]?", "", asked))


def is_text_name(column: str) -> bool:
    return _last_word(column) in _TEXT_NAMES


def is_subject_name(column: str) -> bool:
    return _last_word(column) in _SUBJECT_NAMES


def is_label_name(column: str) -> bool:
    return _last_word(column) in _LABEL_NAMES or bool(question_asked(column))


def _last_word(column: str) -> str:
    """`Email Text` names text and `email_type` a label, but a sentence names nothing."""
    words = _words(column)
    return words[-1] if 0 < len(words) <= 3 else ""


def _words(name: str) -> list[str]:
    if len(name) > _LONGEST:
        return []
    spaced = re.sub("(?<=[a-z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"\d+|[^\W\d_]+", spaced.casefold())
