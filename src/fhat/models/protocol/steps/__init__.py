"""Steps around any model: principal components, a transform of the target, and bounds on predictions."""
