"""What happens to the bits that are sent: noise, fading and modulation."""
