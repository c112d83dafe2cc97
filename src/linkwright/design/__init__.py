"""From analysis to design: studies, sensitivities, tolerances, optimisation and synthesis."""
