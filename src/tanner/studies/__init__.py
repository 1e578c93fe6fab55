"""Jobs that combine simulation, prediction and explanation."""
