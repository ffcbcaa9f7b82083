# Every sample is used.
kind: all
