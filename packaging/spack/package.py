# UNTRIED: Spack has never been run on this recipe.
#
# Copy it to packages/thapi-print/ in a Spack repository of yours. Then, in a clone:
#     spack dev-build thapi-print@1.0

from spack.package import *


class ThapiPrint(AutotoolsPackage):
    """Analyzer for THAPI traces: time, calls, energy and power by phase, rank and kernel."""

    manual_download = True
    url = "file://thapi-print-1.0.tar.gz"

    license("GPL-3.0-or-later")

    version("1.0")

    variant("babeltrace", default=False, description="Add the libbabeltrace2 reader")
    variant("mpi", default=False, description="Build thapi-print-mpi")

    depends_on("c", type="build")
    depends_on("autoconf@2.69:", type="build")
    depends_on("automake@1.16:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("oneapi-level-zero", type="build")
    depends_on("gettext")
    depends_on("glib@2.56:")
    depends_on("json-c@0.14:")
    depends_on("gsl@2.3:")
    depends_on("elfutils")
    depends_on("zlib-api")
    depends_on("readline")
    depends_on("binutils+libiberty+headers")
    depends_on("babeltrace2", when="+babeltrace")
    depends_on("mpi", when="+mpi")

    def configure_args(self) -> list:
        arguments = self.with_or_without("babeltrace") + self.with_or_without("mpi")
        if self.spec.satisfies("+mpi"):
            arguments.append(f"CC={self.spec['mpi'].mpicc}")
        return arguments
