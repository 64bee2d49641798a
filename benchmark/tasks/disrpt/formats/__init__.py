"""The files of the DISRPT shared tasks of 2021, 2023 and 2025."""
