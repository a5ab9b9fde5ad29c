"""A stored study as tidy tables: in memory for analysis, or as files to share."""

from categorylab.experiment_server.export.study import Exported, export_study, load_study

__all__ = ["Exported", "export_study", "load_study"]
