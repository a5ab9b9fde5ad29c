"""The general task: any category-learning experiment that a study file describes."""
