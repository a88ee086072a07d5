"""`scipy.optimize`: problems given as arrays are rows, and the solvers that call a function are models."""

from typedtensor.libraries.row import Result, Row
from typedtensor.libraries.scipy import callback_results
from typedtensor.libraries.scipy.named_axes import fit, table
from typedtensor.libraries.scipy.subpackage import describe
from typedtensor.shapes.axes import require_rank
from typedtensor.shapes.dims import Dims, minimum


def _assignment(costs: Dims) -> Result:
    return [(minimum(*require_rank(costs, "linear_sum_assignment", 2, 2)),)] * 2


LIBRARY = describe(
    "optimize",
    {
        "linear_sum_assignment": Row("cost_matrix: array, maximize", _assignment, "int64"),
        **table("nnls: A[m n], b[m *b], maxiter, **kwargs -> n |"),
        **table("rosen: x[n *x] -> *x", "rosen_der: x[n *x] -> n *x", element=None),
        "_fit": fit,
        **callback_results.ROWS,
    },
    {
        "minimize minimize_scalar fmin fmin_bfgs fmin_cg fmin_l_bfgs_b basinhopping differential_evolution "
        "dual_annealing shgo direct linprog milp lsq_linear": "minimising",
        "broyden1 broyden2 anderson diagbroyden excitingmixing linearmixing newton_krylov fixed_point": "fitting",
        "approx_fprime least_squares leastsq curve_fit root fsolve root_scalar brentq brenth bisect ridder": "fitting",
    },
)
