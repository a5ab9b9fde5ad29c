"""The element around every stimulus."""

from html import escape


def image(content: str, label: str, view_box: tuple[float, ...], attributes: str) -> str:
    """Without styles, which a strict content policy would block."""
    box = " ".join(f"{number:g}" for number in view_box)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" {attributes} role="img" '
        f'aria-label="{escape(label)}">{content}</svg>'
    )
