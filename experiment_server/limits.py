"""The server's stated limits, each well above real use. docs/reference/limits.md lists them."""

REQUEST_BYTES = 64 * 1024
"""A participant's request."""
STUDY_FILE_BYTES = 1024 * 1024
"""A study file, or a spreadsheet of items."""
CONDITIONS = 100
"""Conditions in a study."""
PHASES = 50
"""Phases in a study."""
ITEMS = 5_000
"""Items in a condition, and files added to a study in the dashboard."""
FEATURES = 20
"""Features of an item."""
SHOWN_TOGETHER = 60
"""Examples on one page."""
IMAGE_BYTES = 2 * 1024 * 1024
"""An image."""
IMAGE_SIDE = 4_096
"""Pixels along an image's side."""
STUDY_IMAGES_BYTES = 50 * 1024 * 1024
"""All of a study's images."""
LONGEST_SCREEN_MS = 600_000
"""Milliseconds of any timed part of a trial."""
BONUS = 100
"""A bonus, in the currency's main unit."""
QUESTIONS = 20
"""Closing questions."""
FREE_TEXT_QUESTIONS = 5
"""Those that ask for free text, so that the answers fit in one request."""
TRIALS_A_SESSION = 10_000
"""Trials in a session."""
SCREENS_A_SESSION = 3 * TRIALS_A_SESSION
"""Screens in a session."""
EVENTS_A_REQUEST = 50
"""Browser events in a request."""
EVENTS_A_SESSION = 2 * SCREENS_A_SESSION
"""Browser events in a session."""
IDLE_SESSIONS_AN_ADDRESS = 5_000
"""Sessions under way without a trial, from one address in one study."""
TURNAWAYS_A_REASON = 10_000
"""People turned away who are counted, for one reason in one study."""
RECRUITER_ID_LENGTH = 200
"""Characters of a recruiter's ID."""
FREE_TEXT_LENGTH = 2_000
"""Characters of a comment or a free answer."""
UPLOAD_BYTES = 10 * 1024 * 1024
"""One upload to the dashboard."""
OPEN_REQUESTS = 4_096
"""Requests in progress in a server process, stalled ones included. The page retries."""
DOWNLOAD_SECONDS = 600
"""Seconds to make a download in the dashboard."""
LOGIN_ATTEMPTS = 10
"""Wrong passwords before a lock-out."""
LOGIN_ATTEMPT_MINUTES = 10
"""The minutes over which they are counted."""

# Per client address, as (burst, refill a second). A whole classroom may share one address.
ENTRY_RATE = (5_000, 50.0)
"""Requests to open a link or start, per address and process. A start takes three."""
RESPONSE_RATE = (20_000, 5_000.0)
"""Answers, per address and process. Past either rate, the page retries."""
