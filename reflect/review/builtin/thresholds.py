"""The confidences at which a draft counts. They were chosen by cross-validation on real histories."""

SURE = 0.6  # a draft at or above it is staged at once
REPEATED = 0.9  # a doubtful one in its second session, if the two confidences add up to this
DOUBTFUL = 0.9 * SURE  # the most that a request gets, however plain: once is no habit
WORTH_KEEPING = 0.15  # below it, a sentence is not even a hint
