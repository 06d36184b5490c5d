package lakedex.spark.build

import lakedex.spark.core.{DataFile, Out, Scalars}

/** Reads some rows of one data file on an executor, for the advisor, a purge or an audit. */
private[lakedex] object Samples {

  /** @param positions a portable Roaring bitmap; an empty one means all rows */
  def write(positions: Array[Byte], source: EntrySource, out: Out): Unit = {
    val fields = source.columns.map(_.field)
    val answers = source.run(inWholeFiles = true)(_.execute().mapPartitions { entries =>
      val (wanted, answer) = (DataFile.positionsIn(positions), new Out)
      val (last, positionAt) = (if (wanted.isEmpty) Long.MaxValue else wanted.last, fields.size + 1)
      val isWanted = (position: Long) => last == Long.MaxValue || wanted.contains(position)
      for (row <- entries.takeWhile(_.getLong(positionAt) <= last) if isWanted(row.getLong(positionAt))) {
        for (i <- fields.indices) Scalars.write(Scalars.of(row.get(i, fields(i).dataType), fields(i).isUuid), answer)
        answer.varint(row.getLong(positionAt))
      }
      Iterator(answer.toArray)
    }.collect())
    for (answer <- answers) out.raw(answer, 0, answer.length)
  }
}
