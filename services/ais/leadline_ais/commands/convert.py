"""`leadline ais convert`."""

from leadline_ais.commands.group import app
from leadline_ais.commands.inputs import Inputs, reads_positions


@app.command(epilog="Example: leadline ais convert receiver.nmea.gz > positions.csv")
@reads_positions
def convert(inputs: Inputs) -> None:
    """Write each valid vessel position as a row of CSV. Tracks are not cleaned."""
    from concurrent.futures import ThreadPoolExecutor

    import polars as pl

    from leadline_ais.csv_output import write_csv
    from leadline_ais.readers.columns import POSITIONS

    # One batch is written while the next is read.
    with ThreadPoolExecutor(max_workers=1) as writer:
        written = None
        for positions in inputs.positions():
            if written:
                written.result()
            written = writer.submit(write_csv, positions, header=written is None)
        (written or writer.submit(write_csv, pl.DataFrame(schema=POSITIONS))).result()
