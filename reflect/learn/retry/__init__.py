"""Running an agent until a check passes."""
