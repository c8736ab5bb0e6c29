using System;
using System.Globalization;
using System.IO;
using System.Text;
using Google.Protobuf.Collections;
using Google.Protobuf.WellKnownTypes;
using Haversack.V1;

namespace Haversack
{
    /// <summary>Reads the JSON in which the door refuses.</summary>
    internal static class Refusals
    {
        public static MapField<string, Value> Parse(ReadOnlySpan<byte> json) =>
            Struct.Parser.ParseJson(Encoding.UTF8.GetString(json)).Fields;

        public static Exception FromJson(MapField<string, Value> body)
        {
            string Text(string name) => body.TryGetValue(name, out var value) ? value.StringValue : "";

            if (Text("reason").Length == 0)
            {
                return new IOException($"{Text("code")}: {Text("message")}");
            }
            if (!System.Enum.TryParse(Text("reason").Replace("_", ""), ignoreCase: true, out Reason reason))
            {
                // A reason from a newer service is judged by its status.
                reason = Text("code") switch
                {
                    "unavailable" or "resource_exhausted" => Reason.Unavailable,
                    "unknown" or "internal" => Reason.Internal,
                    _ => Reason.Unspecified,
                };
            }
            var refusal = new Refusal { Reason = reason, Message = Text("message") };
            if (body.TryGetValue("operation", out var operation))
            {
                refusal.Operation = (uint)operation.NumberValue;
            }
            if (body.ContainsKey("revision"))
            {
                refusal.Revision = ulong.Parse(Text("revision"), CultureInfo.InvariantCulture);
            }
            return HaversackException.From(refusal);
        }
    }
}
