"""The judges of the exercises, one file a lesson. They hold the answers: try first."""
