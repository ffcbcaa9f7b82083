# A folder, or a zip, that holds one folder of images for each class.
kind: folder
path: ???
group_pattern: null
