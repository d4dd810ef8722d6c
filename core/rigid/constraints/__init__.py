"""The types of constraint. Each is prepared once a step; in each substep it is warm started and then solved in passes.

Contacts go eight at a time: `contact` has their rows and their pass, `contact_setup` prepares them, and `restitution`
makes them bounce. `line_search` fits their warm start to a heavy body. All work on the solver bodies of `solver_body`.
"""
