"""BP for LDPC codes. Node arithmetic, schedule and lane layout are separate choices."""
