from tocad.command import exit_with
from tocad.evals.report.command import main

exit_with(main())
