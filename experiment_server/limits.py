"""The server's stated limits, each well above real use. docs/limits.md lists them."""

REQUEST_BYTES = 64 * 1024
STUDY_FILE_BYTES = 1024 * 1024
CONDITIONS = 100
PHASES = 50
ITEMS = 5_000
FEATURES = 20
SHOWN_TOGETHER = 60
IMAGE_BYTES = 2 * 1024 * 1024
IMAGE_SIDE = 4_096  # pixels
STUDY_IMAGES_BYTES = 50 * 1024 * 1024
LONGEST_SCREEN_MS = 600_000
BONUS = 100  # in the currency's main unit
QUESTIONS = 20
FREE_TEXT_QUESTIONS = 5  # so that the answers fit in one request
TRIALS_A_SESSION = 10_000
SCREENS_A_SESSION = 3 * TRIALS_A_SESSION
EVENTS_A_REQUEST = 50
EVENTS_A_SESSION = 2 * SCREENS_A_SESSION
IDLE_SESSIONS_AN_ADDRESS = 5_000  # in one study, under way and without a trial
TURNAWAYS_A_REASON = 10_000  # recorded for one study
RECRUITER_ID_LENGTH = 200
FREE_TEXT_LENGTH = 2_000
UPLOAD_BYTES = 10 * 1024 * 1024  # to the dashboard
OPEN_REQUESTS = 4_096  # in each server process
DOWNLOAD_SECONDS = 600
LOGIN_ATTEMPTS = 10
LOGIN_ATTEMPT_MINUTES = 10

# Per client address, as (burst, refill a second). A whole classroom may share one address.
ENTRY_RATE = (5_000, 50.0)
RESPONSE_RATE = (20_000, 5_000.0)
