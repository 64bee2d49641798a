"""Result records: storing and rescoring them, and gathering them into rows that compare."""
