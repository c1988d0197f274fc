"""What every model is: a family that declares it, and a path that it fits."""
