"""Mastodon: the API's statuses, and the ActivityPub notes of an account's archive."""

import html
import re

from hasoc_infer.posts.post import Post
from hasoc_infer.posts.values import Event, child, children, joined

# Servers sanitise their markup, and html.parser takes quadratic time on what is not sanitised.
_BREAKS = re.compile(r"(?i)(?:</?(?:br|p|div|li|ul|ol|blockquote|pre|h\d)\b[^<>]*+>\s*+)++")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*+>")
# Bounded, because html.unescape fails on a number of thousands of digits.
_ENTITY = re.compile(r"&#?\w{1,32};")


def owns(event: Event) -> bool:
    if event.get("text") is not None:
        return False
    return _is_status(event) or _is_note(child(event, "object") or event) or _is_boost(event)


def read(event: Event) -> Post | None:
    if _is_status(event):
        status = child(event, "reblog") or event
        text = joined(
            status.get("spoiler_text"),
            text_of_html(status.get("content")),
            *(option.get("title") for option in children(child(status, "poll"), "options")),
            *(media.get("description") for media in children(status, "media_attachments")),
        )
        return Post.checked(event.get("id"), text, status.get("language"))
    note = child(event, "object") or event
    if not _is_note(note):
        return None
    parts = (part.get("name") for part in children(note, "oneOf", "anyOf", "attachment"))
    text = joined(note.get("summary"), text_of_html(note["content"]), *parts)
    return Post.checked(note.get("id"), text, next(iter(child(note, "contentMap")), None))


def text_of_html(markup: object) -> str:
    """What a reader sees, with each link in full."""
    text = _TAG.sub("", _BREAKS.sub("\n", markup)) if isinstance(markup, str) else ""
    return _ENTITY.sub(lambda match: html.unescape(match[0]), text).strip()


def _is_status(event: Event) -> bool:
    is_marked = "spoiler_text" in event or "reblog" in event or "acct" in child(event, "account")
    return is_marked and isinstance(event.get("content"), str)


def _is_note(event: Event) -> bool:
    return "attributedTo" in event and isinstance(event.get("content"), str)


def _is_boost(event: Event) -> bool:
    """An archive holds only the address of a boosted post."""
    is_announced = event.get("type") == "Announce" and "actor" in event
    return is_announced and isinstance(event.get("object"), str)
