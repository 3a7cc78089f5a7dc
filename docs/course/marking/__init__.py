"""Marks that depend only on the answers.

nbgrader releases the homework, keeps the gradebook and writes the feedback. Its own way of marking runs the
hidden tests among the student's variables, and trusts the cells' metadata. Here a student's code runs in
one process and the tests in another, and only the answers pass between them.

Read in this order: homework, hand_ins, questions, examiner, session, interpreter; then what nbgrader calls:
release, gradebook (with by_hand and page), results and class_list.
"""
