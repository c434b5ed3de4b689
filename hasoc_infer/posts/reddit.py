"""Reddit's comments and submissions, from the API or from a dump."""

from hasoc_infer.posts.post import Post
from hasoc_infer.posts.values import Event, child, joined, unescaped

_PARTS = ("title", "selftext", "body")


def owns(event: Event) -> bool:
    if "text" in event:
        return False
    thing = _unwrapped(event)
    return "subreddit" in thing and any(isinstance(thing.get(p), str) for p in _PARTS[1:])


def read(event: Event) -> Post:
    thing = _unwrapped(event)
    return Post.checked(
        thing.get("id"), unescaped(joined(*map(thing.get, _PARTS))), thing.get("lang")
    )


def _unwrapped(event: Event) -> Event:
    return child(event, "data") if event.get("kind") in ("t1", "t3") else event
