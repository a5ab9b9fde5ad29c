"""The element around every stimulus."""

from html import escape


def image(content: str, label: str, view_box: tuple[float, ...], attributes: str) -> str:
    """Without ids or styles, so that many can share a page under a strict content policy."""
    box = " ".join(f"{number:g}" for number in view_box)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" {attributes} role="img" '
        f'aria-label="{escape(label)}">{content}</svg>'
    )
