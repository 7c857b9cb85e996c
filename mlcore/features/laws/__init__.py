"""Laws: the difference, sum, product or ratio of two measurements, as one more column."""
