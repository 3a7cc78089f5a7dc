"""nbgrader's settings for the two homeworks. docs/teaching.md has the commands."""

import sys
import warnings
from pathlib import Path

from nbgrader.apps import api, autogradeapp, dbapp, generateassignmentapp, generatefeedbackapp

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE))

from marking.class_list import import_class_list  # noqa: E402
from marking.gradebook import Marker  # noqa: E402
from marking.release import Release  # noqa: E402
from marking.results import Pages, Spreadsheet  # noqa: E402

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "afa"
c.Execute.timeout = 30  # seconds for one statement of a student's, or one call of their function
c.Autograde.force = True  # or a hand-in that was replaced would keep its old mark
c.GenerateFeedback.force = True
c.ExportApp.plugin_class = Spreadsheet
c.GenerateFeedback.HTMLExporter.template_file = str(HERE / "marking" / "feedback.html.j2")

# nbgrader has no setting for the classes behind its commands and the formgrader's buttons, nor for how it
# reads a class list.
generateassignmentapp.GenerateAssignment = api.GenerateAssignment = Release
generatefeedbackapp.GenerateFeedback = api.GenerateFeedback = Pages
autogradeapp.Autograde = api.Autograde = Marker
dbapp.DbStudentImportApp.start = import_class_list

# nbgrader's gradebook gives three of these for each student, which would bury the notes.
warnings.filterwarnings("ignore", r"Object of type <Submitted\w+> not in session")
