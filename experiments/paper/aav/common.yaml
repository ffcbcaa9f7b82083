# What the AAV paper's tables share. Its figures' bars are not in the text, and so are not recorded.
source: Khan, Kim and Dutta, Fine-tuning-based Transfer Learning for Characterization of Adeno-Associated Virus
settings: >-
  dataset=aav backbone=googlenet strategy=aav_finetune cv=holdout cv.test_share=0.3 cv.repeats=3
  curves.every=3 curves.held_out=true
as_published: protocol=published
rank: {score: accuracy}
classes: [dsDNA, Empty, ssDNA]
columns:
  accuracy: folds.metrics.accuracy
  accuracy of: class_folds.recall
  by recording: recording.accuracy
