package lakedex.spark.core

import java.nio.charset.StandardCharsets.UTF_8
import java.security.PrivilegedAction

import org.apache.hadoop.security.UserGroupInformation

import lakedex.spark.LakedexException

/** Makes one call to the core, and answers its questions meanwhile, on any of its threads: see src/jni/jvm.h. */
private[lakedex] abstract class Answerer {
  private val caller = Thread.currentThread
  private val user = UserGroupInformation.getCurrentUser
  @volatile private var lastFailure: Option[Throwable] = None

  protected def dispatch(question: String, in: In, out: Out): Any

  /** For one of the core's own threads. */
  protected def adoptThread(): Unit = ()

  final def call(library: Native, request: Out): In = {
    val answer = library.call(this, request.toArray)
    if (answer(0) != 0) {
      val failure = Failures.exceptionOf(answer(0) - 1, new In(answer, 1).remainingText())
      lastFailure.filterNot(_.isInstanceOf[LakedexException]).foreach(failure.initCause)
      throw failure
    }
    new In(answer, 1)
  }

  final def answer(question: Array[Byte]): Array[Byte] = asCaller {
    val out = new Out().byte(0)
    try {
      val in = new In(question)
      in.text() match {
        case "check_interrupt" => if (caller.isInterrupted) throw new InterruptedException
        case "warn" => Core.warnOnce(in.text(), in.text())
        case other => dispatch(other, in, out)
      }
      out.toArray
    } catch {
      // Nothing may unwind through the core.
      case failure: Throwable =>
        val kind = Failures.kindOf(Failures.own(failure))
        if (kind != Failures.NotFound) lastFailure = Some(failure)
        (kind + 1).toByte +: Failures.summary(failure).getBytes(UTF_8)
    }
  }

  private def asCaller(work: => Array[Byte]): Array[Byte] =
    if (Thread.currentThread eq caller) work
    else {
      Thread.currentThread.setContextClassLoader(caller.getContextClassLoader)
      adoptThread()
      user.doAs(new PrivilegedAction[Array[Byte]] { def run(): Array[Byte] = work })
    }
}
