"""`leadline ais convert`."""

from leadline_ais.commands.group import app
from leadline_ais.commands.inputs import Inputs, reads_positions


@app.command(epilog="Example: leadline ais convert receiver.nmea.gz > positions.csv")
@reads_positions
def convert(inputs: Inputs) -> None:
    """Write each valid vessel position as a row of CSV. Tracks are not cleaned."""
    from leadline_ais.csv_output import write_csv

    for number, positions in enumerate(inputs.positions()):
        write_csv(positions, header=number == 0)
