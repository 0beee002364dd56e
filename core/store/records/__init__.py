"""What clinicians said: readings, corrections and exams."""
