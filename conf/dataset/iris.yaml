# The iris paper's photographs, which you supply.
kind: folder
path: data/iris
source: >-
  The iris paper's photographs are available from its authors on request, and do not come with tlrun.
  Put them, without rotated copies, in one folder for each class under ./data/iris, or set
  dataset.path=FOLDER_OR_ZIP.
