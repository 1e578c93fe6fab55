"""What is sent: codes, their encoders and their constructions."""
