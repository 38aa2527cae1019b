"""From the study layouts of earlier releases to today's."""
