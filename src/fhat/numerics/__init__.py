"""Arrays in, arrays out: threads, compiled loops, moments, solvers, neighbour search and trees."""
