# Recordings, in a folder for each class or named by a table, cut into windows that are drawn as pictures.
kind: signals
path: ???
rate: null
window: null
picture: raw
