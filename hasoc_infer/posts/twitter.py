"""Twitter v1.1, X API v2 under its old and new names, X's archive, and the Kafka connector."""

from collections.abc import Iterator

from hasoc_infer.errors import BadRecordError
from hasoc_infer.posts.post import Post
from hasoc_infer.posts.values import Event, child, children, first, unescaped

_V1_FIELDS = ("id_str", "retweeted_status", "extended_tweet", "full_text")
_NOTES = ("note_tweet", "note_post")
_REFERENCES = ("referenced_tweets", "referenced_posts")
_V2_FIELDS = frozenset({*_NOTES, *_REFERENCES, "edit_history_tweet_ids", "edit_history_post_ids"})
_NOTICES = frozenset(
    {
        *("limit", "disconnect", "warning", "friends", "friends_str", "errors"),
        *("delete", "drop", "undrop", "withheld", "status_withheld", "tweet_edit", "scrub_geo"),
        *("user_delete", "user_undelete", "user_protect", "user_unprotect", "user_withheld"),
        *("user_suspend", "user_unsuspend", "user_profile_modification"),
    }
)
_NOTICE_COMPANIONS = {"timestamp_ms", "for_user_id"}


def owns(event: Event) -> bool:
    if _is_v1(event) or not _V2_FIELDS.isdisjoint(event):
        return True
    return "text" not in event and (
        "Text" in event
        or bool(child(event, "data"))
        or _is_archived(event)
        or is_page(event)
        or _is_notice(event)
    )


def read(event: Event) -> Post | None:
    if _is_v1(event):
        return _v1(event)
    if not _V2_FIELDS.isdisjoint(event):
        return _v2(event, {})
    if "Text" in event:
        return Post.checked(event.get("Id"), unescaped(event["Text"]), event.get("Lang"))
    if _is_archived(event):
        return _v1(event["tweet"])
    if is_page(event):
        raise BadRecordError("wrong_type", "data holds a page of posts; send one post a record.")
    data = child(event, "data")
    return None if _is_notice(data or event) else _v2(data, _included(event))


def is_page(event: Event) -> bool:
    if "text" in event:
        return False
    return event.get("data") == [] or any("text" in tweet for tweet in children(event, "data"))


def tweets_of_page(page: Event) -> Iterator[object]:
    """Each tweet as an event of its own, which holds the original of a retweet."""
    included = _included(page)
    for tweet in page["data"]:
        is_object = isinstance(tweet, dict)
        yield tweet | {_REFERENCES[0]: _originals(tweet, included)} if is_object else tweet


def _is_v1(event: Event) -> bool:
    return any(event.get(field) is not None for field in _V1_FIELDS)


def _is_archived(event: Event) -> bool:
    return len(event) == 1 and _is_v1(child(event, "tweet"))


def _v1(tweet: Event) -> Post:
    original = child(tweet, "retweeted_status") or tweet
    extended = child(original, "extended_tweet")
    text = first(extended.get("full_text"), original.get("full_text"), original.get("text"))
    lang = first(original.get("lang"), tweet.get("lang"))
    return Post.checked(first(tweet.get("id_str"), tweet.get("id")), unescaped(text), lang)


def _v2(tweet: Event, included: dict[str, Event]) -> Post:
    original = next(iter(_originals(tweet, included)), tweet)
    text = first(child(original, *_NOTES).get("text"), original.get("text"))
    lang = first(original.get("lang"), tweet.get("lang"))
    return Post.checked(tweet.get("id"), unescaped(text), lang)


def _included(event: Event) -> dict[str, Event]:
    tweets = children(child(event, "includes"), "tweets", "posts")
    return {str(tweet.get("id")): tweet for tweet in tweets}


def _originals(tweet: Event, included: dict[str, Event]) -> list[Event]:
    """What a retweet repeats: from `includes`, or from the reference, where twarc puts it."""
    references = children(tweet, *_REFERENCES)
    retweet = next((r for r in references if r.get("type") in ("retweeted", "reposted")), None)
    original = included.get(str(retweet.get("id")), {}) | retweet if retweet else {}
    return [original] if "text" in original else []


def _is_notice(event: Event) -> bool:
    # Strict about the shape, because a record that is skipped by mistake is lost.
    kinds = event.keys() - _NOTICE_COMPANIONS
    if len(kinds) == 1 and kinds <= _NOTICES:
        body = event[kinds.pop()]
        return isinstance(body, list) or (isinstance(body, dict) and "text" not in body)
    is_user_event = {"event", "source", "target"} <= event.keys() and "text" not in event
    return is_user_event and isinstance(event["source"], dict)
