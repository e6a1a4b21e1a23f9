"""WordNet: finding it, and looking up senses and relations."""
