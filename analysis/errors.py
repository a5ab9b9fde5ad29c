"""What the library tells its user: errors, and notes on what it read or assumed.

Both name an argument as Python would, in backticks: `simulated=True`, `divide={"x1": 100}`, or
`sheet=` for any value. The command line rewrites these as its own flags.
"""

import logging

notes_log = logging.getLogger("categorylab.notes")


class AnalysisError(ValueError):
    """The data or options are unusable; the message names the cause and the cure."""
