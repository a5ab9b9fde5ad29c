"""Where participants come from, where they are sent, and what they are paid."""
