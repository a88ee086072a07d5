"""NumPy's public names that have no row, and why. The manual lists them, and a test keeps the list complete."""

EXEMPTIONS = {
    "The result is not an array": """
        array2string array_equal array_equiv array_repr array_str base_repr binary_repr can_cast common_type
        datetime_data einsum_path format_float_positional format_float_scientific iscomplexobj isdtype isfortran
        isrealobj isscalar issubdtype iterable may_share_memory min_scalar_type mintypecode promote_types result_type
        shares_memory typename busdaycalendar finfo iinfo ndenumerate nditer nested_iters poly1d
        ndarray.base ndarray.ctypes ndarray.data ndarray.device ndarray.dumps ndarray.flags
        ndarray.itemsize ndarray.nbytes ndarray.tobytes random.bytes random.Generator.bytes random.RandomState.bytes
    """,
    "It gives nothing, and accepts any shape": """
        save savez savez_compressed ndarray.dump ndarray.fill ndarray.setfield ndarray.setflags ndarray.tofile
    """,
    "It changes a shape in place, so the array's shape becomes unknown": "ndarray.resize",
    "The shape comes from a file": "fromregex load",
    "The shape comes from a function of the caller's": "frompyfunc",
    "It makes an object, whose use is followed as if it were written in Python": "broadcast ndindex vectorize",
    "The result is a subclass with rules of its own": "memmap recarray",
    "The result may be an array or one object that is not a number": """
        bytes_ datetime64 object_ record str_ timedelta64 void
    """,
    "It is an abstract class or an exception": """
        character complexfloating flatiter flexible floating generic inexact integer number signedinteger ufunc
        unsignedinteger linalg.LinAlgError
    """,
    "It makes or sets up a random generator": """
        random.BitGenerator random.Generator random.MT19937 random.PCG64 random.PCG64DXSM random.Philox
        random.RandomState random.SFC64 random.SeedSequence random.default_rng random.get_bit_generator
        random.get_state random.seed random.set_bit_generator random.set_state random.Generator.bit_generator
        random.Generator.spawn random.RandomState.get_state random.RandomState.seed random.RandomState.set_state
    """,
    "It is about NumPy's own settings": """
        errstate get_include get_printoptions getbufsize geterr geterrcall info printoptions set_printoptions
        setbufsize seterr seterrcall show_config show_runtime test fft.test linalg.test random.test
    """,
    "It is a constant": "False_ ScalarType True_ e euler_gamma inf little_endian nan newaxis pi sctypeDict typecodes",
}
