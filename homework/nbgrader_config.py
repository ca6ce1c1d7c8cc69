c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "local-mass-priors"
c.ExecutePreprocessor.timeout = 120  # seconds for a cell: a student's sampler may be slow
