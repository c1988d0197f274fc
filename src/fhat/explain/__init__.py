"""Why a model predicts what it does: importance, effects and worked steps."""
