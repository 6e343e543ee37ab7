"""Looking ahead: guessing hidden hands, playing rounds out, and searching over them."""
