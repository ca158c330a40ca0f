"""A movie recommender and benchmark for laptops, with every table open to SQL."""
